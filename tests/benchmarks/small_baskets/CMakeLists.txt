find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTWF REQUIRED IMPORTED_TARGET fftw3f)

ktd_benchmark(small_baskets_benchmark ktd_test_baskets ktd_test_quantlib PkgConfig::FFTWF)
set_source_files_properties(fft_peer.cc PROPERTIES COMPILE_OPTIONS "${KTD_PEER_OPTIONS}")
