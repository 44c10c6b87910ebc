sources:
  - name: raw
    config:
      meta:
        plugin: lochan
    tables:
      - name: orders
        config:
          meta:
            delta_table_path: delta/orders
        columns:
          - name: amount
            description: In euros, with tax.
      - name: first_orders
        config:
          meta:
            delta_table_path: delta/orders
            as_of_version: 0
      - name: clicks
        config:
          meta:
            delta_table_path: "s3://{{ env_var('SHOP_BUCKET') }}/clicks"
            storage_options:
              AWS_ENDPOINT_URL: "{{ env_var('SHOP_ENDPOINT') }}"
              AWS_ACCESS_KEY_ID: "{{ env_var('SHOP_KEY_ID') }}"
              AWS_SECRET_ACCESS_KEY: "{{ env_var('SHOP_KEY') }}"
              AWS_REGION: us-east-1
