select p.name, sum(o.amount) as revenue
from analytics.base_orders o
join analytics.base_people p on o.customer_id = p.customer_id
group by 1
