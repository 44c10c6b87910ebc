#pragma once

#include "core/environment.h"
#include "server/access/gate.h"
#include "server/access/tls.h"
#include "server/cluster/cluster.h"
#include "server/intake.h"
#include "server/sql/databases.h"

namespace lochan::engine {
class ServedTables;
}

namespace lochan::server {

// What the two ports serve.
struct Services {
  const Config& config;
  Environment& environment;
  Gate& gate;
  Intake& intake;
  Shapes& shapes;
  stream::Node& node;
  Cluster* cluster;  // Null for a server that is alone.
  Databases& databases;
  Meters& meters;
  engine::ServedTables& iceberg;
};

}  // namespace lochan::server
