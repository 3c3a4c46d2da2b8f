ktd_sources(sources .)
add_library(ktd_messages STATIC ${sources})
target_link_libraries(ktd_messages PUBLIC kerneltd_core kerneltd_messages absl::time)
