/* The rules about one probed device. */
#ifndef GR_RULES_DEVICE_H
#define GR_RULES_DEVICE_H

#include "rules/inquiry.h"

/* The host had no memory or thread for the work, which says nothing of a device or a link. */
bool gr_is_own_shortage(gr_fact error_kind);

/* Did the work end, and with the right answers? */
void gr_judge_device_work(gr_inquiry *inquiry, const gr_listed_device *device);

/* What do its counters and its speed say? */
void gr_judge_device_health(gr_inquiry *inquiry, const gr_listed_device *device);

/* Could its counters all be read? */
void gr_judge_device_readings(gr_inquiry *inquiry, const gr_listed_device *device);

/* Does an error of this cause stand, however well the devices work? A few steps of training use
 * few of a framework's libraries and none of the packages beside it. */
bool gr_outlasts_work(gr_cause cause);

/* Records a finding whose message is the device's name and then `predicate`, citing `sign`. */
gr_finding *gr_conclude_of(gr_inquiry *inquiry, const gr_listed_device *device, gr_cause cause,
                           gr_weight weight, const gr_fact *sign, const char *predicate);

void gr_suggest_kernel_log(gr_finding *finding);

#endif
