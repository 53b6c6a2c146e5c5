select name from analytics.mart_revenue order by revenue desc limit 10
