#include "support/unit.h"

#include "base/credentials.h"
#include "base/error.h"
#include "base/log.h"

static gr_arena arena;

TEST(credentials_become_asterisks)
{
    static const char *const cases[][2] = {
        {"https://me:hush@a.example/simple", "https://***@a.example/simple"},
        {"https://hush@a.example/simple", "https://***@a.example/simple"},
        {"https://me:p@s/s?w#d@a.example/simple", "https://***@a.example/simple"},
        {"https://me:1234/ab@a.example:8443/", "https://***@a.example:8443/"},
        {"https://ab/cd+ef=@a.example", "https://***@a.example"},
        {"https://me@corp.example:hush@a.example/", "https://***@a.example/"},
        {"https://me:two \"words@a.example/x y", "https://***@a.example/x y"},
        {"'https://a:bc@one/x,git+https://d:ef@two'", "'https://***@one/x,git+https://***@two'"},
        {"private=https://me:hush@[::1]:80/x", "private=https://***@[::1]:80/x"},
        {"cut at https://me:hus", "cut at https://***"},
        {"cut at https://Zm9vYmFyYmF6cXV4MTIz", "cut at https://***"},
        {"https://a.example/simple?key=hush&b=c next", "https://a.example/simple?*** next"},
        {"https://a.example/x#token=hush", "https://a.example/x#token=***"},
        {"https://dl.cloudsmith.io/hush/org/repo/", "https://dl.cloudsmith.io/***/org/repo/"},
        {"https://pypi.fury.io/hush/org/", "https://pypi.fury.io/***/org/"},
        {"https://conda.anaconda.org/t/hush/main", "https://conda.anaconda.org/t/***/main"},
        {"https://packagecloud.io/priv/hush/org", "https://packagecloud.io/priv/***/org"},
        {"https://a.example/k3Jd9sLq0aPz/simple/", "https://a.example/***/simple/"},
        {"https://a.example/f/123e4567-e89b-12d3-a456-426614174000", "https://a.example/f/***"},
        {"(host='dl.cloudsmith.io'): Max retries exceeded with url: /hush/org/ (Caused",
         "(host='dl.cloudsmith.io'): Max retries exceeded with url: /***/org/ (Caused"},
        {"socks5h://me:hush@10.0.0.1:1080", "socks5h://***@10.0.0.1:1080"},
        {"https_proxy=me:p@s/s@proxy:3128 pip", "https_proxy=me:***@proxy:3128 pip"},
        {"UV_INDEX_CORP_PASSWORD=hush uv sync", "UV_INDEX_CORP_PASSWORD=*** uv sync"},
        {"{\"api_key\": \"two words\", \"n\": 1}", "{\"api_key\": \"***\", \"n\": 1}"},
        {"os.environ['HF_TOKEN'] = 'hush'", "os.environ['HF_TOKEN'] = '***'"},
        {"login --token hush --quiet", "login --token *** --quiet"},
        {"-H 'Authorization: Basic aHVzaA==' x", "-H 'Authorization: ***' x"},
        {"login(\"hf_aBcDeFgHiJkLmNoPqRsT\")", "login(\"***\")"},
        {"a://b:cd@e\nf://g:hi@j", "a://***@e\nf://***@j"},
    };
    for (size_t i = 0; i < GR_COUNT(cases); i++) {
        assert_string_equal(gr_hide_credentials(&arena, cases[i][0]), cases[i][1]);
        assert_string_equal(gr_hide_credentials(&arena, cases[i][1]), cases[i][1]);
    }
}

TEST(other_text_stays)
{
    static const char *const texts[] = {
        "",
        "pip install \"torch==2.9.0\" --index-url https://download.pytorch.org/whl/cu128",
        "https://repo.amd.com/rocm/whl/gfx110X-all/",
        "https://aka.ms/vs/17/release/vc_redist.x64.exe",
        "https://a.example/artifactory/api/pypi/pypi-remote/simple/rocm6.4",
        "https://dl.cloudsmith.io/public/org/repo/python/simple/",
        "git+https://github.com/org/repo@v2.1#egg=name",
        "http://127.0.0.1:8080/whl, tcp://node1:29500, http://[::1]:80/ and me@here",
        "file:///home/me@corp/Wheels2024x/a.whl",
        "/usr/lib:/home/me@corp/lib",
        "C:\\Users\\me@corp\\lib",
        "nvcr.io/nvidia/pytorch:24.01@sha256:0123abcd",
        "(base) me@node:~$ pci@0000:01:00.0",
        "GPU-123e4567-e89b-12d3-a456-426614174000",
        "hf_hub_download_with_retries: the token was refused; max_tokens=5",
        "Permission denied (publickey,password).",
        "***** Running training *****",
    };
    for (size_t i = 0; i < GR_COUNT(texts); i++)
        assert_string_equal(gr_hide_credentials(&arena, texts[i]), texts[i]);
}

static void keep_message(gpuready_log_level level, const char *message, void *kept)
{
    (void)level;
    *(const char **)kept = gr_copy(&arena, message);
}

TEST(errors_and_the_log_hold_none)
{
    gpuready_error err;
    gr_error_set(&err, GPUREADY_ERR_SYSTEM, "", 0, "cannot read %s", "https://me:hush@a.example");
    assert_string_equal(err.message, "cannot read https://***@a.example");

    const char *logged = "";
    gpuready_set_log_handler(keep_message, GPUREADY_LOG_DEBUG, (void *)&logged);
    gr_log(GPUREADY_LOG_DEBUG, "running %s", "pip --proxy me:hush@proxy");
    gpuready_set_log_handler(NULL, GPUREADY_LOG_DEBUG, NULL);
    assert_string_equal(logged, "running pip --proxy me:***@proxy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_become_asterisks),
        cmocka_unit_test(other_text_stays),
        cmocka_unit_test(errors_and_the_log_hold_none),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gr_arena_release(&arena);
    return failed;
}
