{{ config(materialized='table') }}

SELECT count(*) AS orders FROM {{ source('raw', 'first_orders') }}
