find_package(benchmark CONFIG REQUIRED)

# A peer gets every advantage that one binary for all CPUs gives up.
set(KTD_PEER_OPTIONS -march=native -ffast-math -fopenmp-simd)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND KTD_AVX512)
  list(APPEND KTD_PEER_OPTIONS -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND KTD_PEER_OPTIONS -mno-avx512f)
endif()

ktd_add_subdirectories()
