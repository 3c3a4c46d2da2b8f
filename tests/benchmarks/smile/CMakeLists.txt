find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(QuantLib REQUIRED IMPORTED_TARGET quantlib)

ktd_benchmark(smile_benchmark ktd_test_options absl::synchronization PkgConfig::FFTW PkgConfig::QuantLib)
target_sources(smile_benchmark PRIVATE ../one_asset/cos_peer.cc)
set_source_files_properties(adi_peer.cc ../one_asset/cos_peer.cc
  PROPERTIES COMPILE_OPTIONS "${KTD_PEER_OPTIONS}")
