find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)

ktd_benchmark(one_asset_benchmark ktd_test_quantlib PkgConfig::FFTW)
# The peer gets every advantage that one binary for all CPUs gives up.
set(peer_options -march=native -ffast-math -fopenmp-simd)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND KTD_AVX512)
  list(APPEND peer_options -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND peer_options -mno-avx512f)
endif()
set_source_files_properties(cos_peer.cc PROPERTIES COMPILE_OPTIONS "${peer_options}")
