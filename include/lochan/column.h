#pragma once

#include <string>

namespace lochan::inline v1 {

struct ResultColumn {
  std::string name;
  std::string type;  // As SQL spells it, such as DECIMAL(9,2) or VARCHAR[].
  bool is_numeric = false;
};

}  // namespace lochan::inline v1
