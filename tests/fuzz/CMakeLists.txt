# Each targets/NAME.c is a program fuzz_NAME. Without GPUREADY_FUZZ it only replays files.
add_library(fuzz_support OBJECT checks.c fuzz.c input.c scratch.c stand_ins.c)
target_include_directories(fuzz_support PUBLIC .)
target_link_libraries(fuzz_support PUBLIC gpuready_internal)
foreach(function gr_run_children gr_run_batch gr_process_start gr_process_start_attached
                 gr_tables_load)
    target_link_options(fuzz_support INTERFACE LINKER:--wrap=${function})
endforeach()

# Compiled in every build, so that the linter sees it.
add_library(fuzz_mutator OBJECT mutate.c)
target_link_libraries(fuzz_mutator PRIVATE gpuready_internal)
if(GPUREADY_FUZZ)
    # Only the library's branches are worth finding.
    target_compile_options(fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)
    target_compile_options(fuzz_mutator PRIVATE -fno-sanitize=fuzzer-no-link)
    target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
    set(driver fuzz_mutator)
else()
    add_library(fuzz_replay OBJECT replay.c)
    target_link_libraries(fuzz_replay PRIVATE gpuready_internal)
    set(driver fuzz_replay)
endif()

add_custom_target(fuzzers)
add_dependencies(fuzzers gpuready)
file(GLOB sources CONFIGURE_DEPENDS targets/*.c)
foreach(file ${sources})
    get_filename_component(name ${file} NAME_WE)
    add_executable(fuzz_${name} ${file})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support ${driver})
    add_dependencies(fuzzers fuzz_${name})
endforeach()
