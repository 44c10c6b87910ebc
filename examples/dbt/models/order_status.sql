{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, status FROM {{ source('raw', 'orders') }}
