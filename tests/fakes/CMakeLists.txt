# Test-only stand-ins for the vendors' libraries; see README.md.

# A real driver is not instrumented either, and so these also load into an interpreter.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(fake_gpu SHARED
    core/faults.c core/scenario.c core/support.c core/visible.c
    device/context.c device/kernel.c device/memory.c device/stream.c device/transfer.c
    device/virtual.c)
target_include_directories(fake_gpu PUBLIC . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fake_gpu PUBLIC gpuready_shared_deps)
add_custom_target(fakes)
if(WIN32)
    include(windows/Fakes.cmake)
    return()
endif()
target_sources(fake_gpu PRIVATE device/compiler.c device/symbols.c)

# Builds `file` into build/fakes/`folder`, as the target fake_`folder`.
function(gpuready_fake folder file)
    cmake_parse_arguments(FAKE "" "HEADERS" "SOURCES;DEFINE" ${ARGN})
    if(NOT FAKE_HEADERS)
        message(STATUS "Not building the fake ${folder}: its vendor's header is missing")
        return()
    endif()
    set(target fake_${folder})
    add_library(${target} SHARED ${FAKE_SOURCES})
    target_include_directories(${target} SYSTEM PRIVATE ${FAKE_HEADERS})
    target_compile_definitions(${target} PRIVATE ${FAKE_DEFINE})
    target_link_libraries(${target} PRIVATE fake_gpu)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes/${folder})
    add_dependencies(fakes ${target})
endfunction()

function(gpuready_fake_nvidia suffix driver level)
    set(definitions FAKE_DRIVER="${driver}" FAKE_LEVEL=${level})
    gpuready_fake(cuda${suffix} libcuda.so.1 HEADERS ${GPUREADY_CUDA_HEADERS}
        DEFINE ${definitions}
        SOURCES cuda/context.c cuda/device.c cuda/errors.c cuda/execution.c cuda/memory.c)
    gpuready_fake(nvml${suffix} libnvidia-ml.so.1 HEADERS ${GPUREADY_NVML_HEADERS}
        DEFINE ${definitions} SOURCES nvml/device.c nvml/health.c)
endfunction()

gpuready_fake_nvidia("" 580.95.05 13000)
gpuready_fake_nvidia(-470 470.256.02 11040)
gpuready_fake(nvrtc libnvrtc.so.13 HEADERS ${GPUREADY_NVRTC_HEADERS}
    DEFINE FAKE_NVRTC FAKE_RTC_MAJOR=13 SOURCES rtc/rtc.c)
gpuready_fake(nvrtc-11 libnvrtc.so.11.2 HEADERS ${GPUREADY_NVRTC_HEADERS}
    DEFINE FAKE_NVRTC FAKE_RTC_MAJOR=11 SOURCES rtc/rtc.c)

# ROCm 5 has hipRTC inside libamdhip64; ROCm 7 has it only in a library of its own.
set(hip HEADERS ${GPUREADY_HIP_HEADERS} DEFINE __HIP_PLATFORM_AMD__ FAKE_RTC_MAJOR=9)
gpuready_fake(hip libamdhip64.so.7 ${hip} FAKE_LEVEL=70051831 SOURCES hip/device.c hip/execution.c)
gpuready_fake(hiprtc libhiprtc.so.7 ${hip} SOURCES rtc/rtc.c)
gpuready_fake(hip-5 libamdhip64.so.5 ${hip} FAKE_LEVEL=50221153
    SOURCES hip/device.c hip/execution.c rtc/rtc.c)

find_path(GPUREADY_OPENCL_LAYER_HEADERS CL/cl_layer.h)
gpuready_fake(rocm-opencl librocm-layer.so HEADERS ${GPUREADY_OPENCL_LAYER_HEADERS}
    DEFINE CL_TARGET_OPENCL_VERSION=300 SOURCES opencl/rocm_layer.c)

# RCCL has NCCL's names and numbers, so NCCL's header serves for both.
function(gpuready_fake_nccl folder file driver)
    if(NOT TARGET fake_${driver})
        return()
    endif()
    gpuready_fake(${folder} ${file} HEADERS ${GPUREADY_NCCL_HEADERS} DEFINE ${ARGN}
        SOURCES nccl/comm.c nccl/group.c nccl/reduce.c nccl/transfer.c)
    if(TARGET fake_${folder})
        string(TOUPPER ${driver} vendor)
        target_include_directories(fake_${folder} PRIVATE nccl/shim)
        target_include_directories(fake_${folder} SYSTEM PRIVATE ${GPUREADY_${vendor}_HEADERS})
        target_compile_options(fake_${folder} PRIVATE -Wno-missing-prototypes) # nccl.h has "f()"
        target_link_libraries(fake_${folder} PRIVATE fake_${driver} m)
    endif()
endfunction()

gpuready_fake_nccl(nccl libnccl.so.2 cuda FAKE_LEVEL=22809)
gpuready_fake_nccl(nccl-2.12 libnccl.so.2 cuda FAKE_LEVEL=21212)
gpuready_fake_nccl(rccl librccl.so.1 hip FAKE_LEVEL=22606 FAKE_RCCL __HIP_PLATFORM_AMD__)

# These hide the machine's own. The loader stops at a file that is no library; but RCCL would then
# be looked for in /opt/rocm, so its stand-in loads, and has no functions.
file(WRITE ${PROJECT_BINARY_DIR}/fakes/no-nccl/libnccl.so.2 "")
file(CONFIGURE OUTPUT no_rccl.c CONTENT "typedef int nothing;\n")
add_library(no_rccl MODULE ${CMAKE_CURRENT_BINARY_DIR}/no_rccl.c)
set_target_properties(no_rccl PROPERTIES OUTPUT_NAME rccl SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes/no-nccl)
add_dependencies(fakes no_rccl)
