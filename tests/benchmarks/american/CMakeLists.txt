find_package(hwy CONFIG REQUIRED)
ktd_benchmark(american_benchmark ktd_test_quantlib hwy::hwy)
# Reassociating would undo the rounding trick of the exponential that it borrows.
set_source_files_properties(alo_peer.cc PROPERTIES
  COMPILE_OPTIONS "${KTD_PEER_OPTIONS};-fno-associative-math"
  COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
