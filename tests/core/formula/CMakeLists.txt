ktd_test(formula_test kerneltd_core)
