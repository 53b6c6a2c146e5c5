with source as (

    select * from `shop`.`orders`

),

renamed as (

    select id as order_id, customer_id, total as amount, ordered_on, legacy_code as code
    from source

)

select * from renamed
