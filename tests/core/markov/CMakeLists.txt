ktd_test(markov_test ktd_test_markov)
