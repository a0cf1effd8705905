/* The frame that every call which makes a report shares. */
#ifndef GR_DIAGNOSIS_REQUEST_H
#define GR_DIAGNOSIS_REQUEST_H

#include "diagnosis/options.h"
#include "os/host.h"
#include "report/report.h"
#include "sources/environment/environment.h"

typedef struct gr_request {
    const gpuready_options *options; /* never NULL */
    const gr_tables *tables;
    gpuready_report *report;
    const char *framework;             /* the one asked about, which is static; or NULL */
    const void *input;                 /* whatever else the answerer was given */
    const gr_environment *environment; /* the Python environment that was read, or NULL */
    const gr_finding *known;           /* what the caller knows and no fact shows, or NULL */
} gr_request;

/* Fills and completes the request's report. */
typedef gpuready_status gr_answerer(gr_request *request, gpuready_error *err);

/* Makes a report, loads the tables and calls `answer`. After a failure `*report` is NULL. */
gpuready_status gr_serve(gr_answerer *answer, const gpuready_options *options, const void *input,
                         gpuready_report **report, gpuready_error *err);

/* Fills the gaps in one machine's facts from the tables, and judges them. */
gr_judgement gr_judge_facts(const gr_tables *tables, gr_facts *facts, const char *framework);

/* Completes the report with `judgement`, as the options would have it. */
gpuready_status gr_conclude_request(gr_request *request, gr_judgement judgement,
                                    gpuready_error *err);

/* Completes the report by judging its nodes, or if it has none, its facts. */
gpuready_status gr_judge_request(gr_request *request, gpuready_error *err);

/* Reads the environment that the options mean. */
gpuready_status gr_examine_python(gr_request *request, const gr_host *host, gpuready_error *err);

/* Call it before any advice is made; gr_judge_request does. */
void gr_apply_wording(gr_request *request);

#endif
