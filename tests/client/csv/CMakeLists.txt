ktd_test(csv_test ktd_csv)
