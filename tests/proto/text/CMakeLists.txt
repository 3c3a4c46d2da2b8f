find_package(simdjson CONFIG REQUIRED)
ktd_test(text_test ktd_text kerneltd_messages absl::statusor absl::strings absl::str_format
  simdjson::simdjson)
