find_package(hwy CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)

ktd_sources(sources .)
add_library(kerneltd_core STATIC ${sources})
target_include_directories(kerneltd_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(kerneltd_core PUBLIC cxx_std_20)
# Nothing reads errno or the floating-point flags, and keeping them up to date keeps square roots
# and comparisons out of vector loops.
target_compile_options(kerneltd_core PRIVATE -fno-math-errno -fno-trapping-math)
# Boost.Math throws by default, and its inner calls do not all pass on a policy that says otherwise.
foreach(error DOMAIN POLE OVERFLOW ROUNDING EVALUATION)
  target_compile_definitions(kerneltd_core PRIVATE BOOST_MATH_${error}_ERROR_POLICY=ignore_error)
endforeach()
if(NOT KTD_AVX512)
  ktd_sources(kernel_sources kernels linalg)
  set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_DEFINITIONS KTD_NO_AVX512)
endif()
target_link_libraries(kerneltd_core
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::flat_hash_map
         absl::inlined_vector absl::function_ref Threads::Threads
  PRIVATE hwy::hwy $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:Boost::headers>)
