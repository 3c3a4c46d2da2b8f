find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)

ktd_benchmark(one_asset_benchmark ktd_test_quantlib PkgConfig::FFTW)
set_source_files_properties(cos_peer.cc PROPERTIES COMPILE_OPTIONS "${KTD_PEER_OPTIONS}")
