select customer_id, name, joined_at from shop.customers
