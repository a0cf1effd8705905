/* What an installer could change, as the fix command sees it. */
#include "support/unit.h"

#include <sys/stat.h>

#include "os/scratch.h"
#include "sources/environment/inventory.h"

static void put(gr_arena *arena, const char *root, const char *path, const char *content)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(gr_format(arena, "%s%.*s", root, (int)(slash - path), path), 0700);
    FILE *file = fopen(gr_format(arena, "%s%s", root, path), "w");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
}

TEST(the_users_own_packages_count_on_windows)
{
    gr_arena arena = {0};
    const char *root = NULL;
    assert_int_equal(gr_name_scratch_folder(&arena, "gpuready-test", &root), 0);
    assert_int_equal(gr_make_scratch_folder(root), 0);
    put(&arena, root, "/proc/self/environ", "SystemRoot=C:\\Windows\nAPPDATA=C:\\Roaming\n");
    put(&arena, root, "/Windows/System32/kernel32.dll", "");
    put(&arena, root, "/Python312/python.exe", "");
    put(&arena, root, "/Python312/python312.dll", "");
    put(&arena, root, "/Roaming/Python/Python312/site-packages/torch-2.9.0.dist-info/RECORD", "");

    gr_host host;
    gr_inventory inventory;
    assert_ok(gr_host_open(&host, &arena, root, NULL));
    assert_ok(
        gr_take_inventory(&host, &(gr_system){0}, "C:\\Python312\\python.exe", &inventory, NULL));
    gr_remove_tree(root);
    const gr_wheel *torch = gr_find_wheel(inventory.wheels, "torch");
    assert_non_null(torch);
    assert_string_equal(torch->version, "2.9.0");
    gr_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_users_own_packages_count_on_windows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
