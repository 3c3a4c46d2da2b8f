"""Arrays, tables, numbers and dates, as users pass them."""
