find_package(OpenSSL REQUIRED)

ktd_sources(sources .)
add_library(ktd_access STATIC ${sources})
target_include_directories(ktd_access PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ktd_access PUBLIC absl::statusor absl::strings PRIVATE OpenSSL::SSL)
