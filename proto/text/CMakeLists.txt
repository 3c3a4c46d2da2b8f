# Numbers and messages as text, for the server and ktd alike.
find_package(dragonbox CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)

ktd_sources(sources .)
add_library(ktd_text STATIC ${sources})
target_compile_options(ktd_text PRIVATE -O2)
target_include_directories(ktd_text PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ktd_text
  PUBLIC absl::function_ref absl::status protobuf::libprotobuf
  PRIVATE absl::inlined_vector absl::statusor absl::strings dragonbox::dragonbox_to_chars
          simdjson::simdjson)
