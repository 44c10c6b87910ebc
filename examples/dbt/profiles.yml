shop:
  target: local
  outputs:
    local:
      type: duckdb
      database: lake
      threads: 4
      plugins:
        - module: lochan
      attach:
        - path: "ducklake:sqlite:shop.sqlite"
          alias: lake
      config_options:
        autoinstall_known_extensions: false
