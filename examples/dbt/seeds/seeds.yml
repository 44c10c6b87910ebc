seeds:
  - name: countries
    description: Where the shop delivers.
    config:
      column_types: { code: varchar }
