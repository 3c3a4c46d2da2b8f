ktd_sources(sources .)
add_library(ktd_threads STATIC ${sources})
target_include_directories(ktd_threads PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ktd_threads PUBLIC absl::function_ref absl::status absl::time Threads::Threads)
