set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(WIN32)
    set(GPUREADY_PLATFORM windows)
    add_compile_definitions(_WIN32_WINNT=0x0A00 _FILE_OFFSET_BITS=64 WIN32_LEAN_AND_MEAN NOGDI)
else()
    set(GPUREADY_PLATFORM posix)
    add_compile_definitions(_GNU_SOURCE) # uv.h needs the POSIX types that strict C11 hides
endif()

# A table's row names the fields that it needs and leaves the others zero.
add_compile_options(
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
    -Wno-missing-field-initializers
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(WIN32)
    # gcc would check snprintf against the runtime before C99, and mingw's isnan converts to float.
    add_compile_options(-fno-builtin-snprintf -Wno-float-conversion)
endif()
if(GPUREADY_WERROR)
    add_compile_options(-Werror)
endif()

if(GPUREADY_SANITIZE)
    add_compile_options(-fsanitize=${GPUREADY_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -O1 -g -UNDEBUG)
    add_link_options(-fsanitize=${GPUREADY_SANITIZE})
endif()
if(GPUREADY_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
