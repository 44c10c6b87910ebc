snapshots:
  - name: order_history
    relation: ref('order_status')
    config:
      unique_key: order_id
      strategy: check
      check_cols: [status]
