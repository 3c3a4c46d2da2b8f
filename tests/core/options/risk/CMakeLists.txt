ktd_test(risk_test ktd_test_options)
