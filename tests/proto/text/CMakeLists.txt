ktd_test(text_test ktd_text kerneltd_messages absl::strings absl::str_format)
