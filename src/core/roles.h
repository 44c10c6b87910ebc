#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// What a caller of the server may do. Roles only add up: none takes anything away.
namespace lochan {

// Writing includes the two before it, and administering includes all.
enum class Right : uint8_t { kIngest, kRead, kWrite, kAdmin };

std::string_view ToString(Right right);

// RIGHT[:SCHEMA[.TABLE]][@TENANT]. What it leaves out, it does not limit.
struct Role {
  Right right = Right::kRead;
  std::optional<std::string> schema;
  std::optional<std::string> table;  // Or a view or a macro.
  std::optional<std::string> tenant;

  bool operator==(const Role&) const = default;
};

// A name with a dot, an at sign or a quote goes in double quotes. Any other text is kInvalid.
Role ParseRole(std::string_view text);
std::string ToString(const Role& role);

using Tenants = std::set<std::string>;

// The rows of a table that a right extends to.
struct Reach {
  bool is_whole = false;
  Tenants tenants;  // Unless it is whole.

  bool operator==(const Reach&) const = default;
  bool empty() const { return !is_whole && tenants.empty(); }
  bool Includes(const std::string& tenant) const { return is_whole || tenants.contains(tenant); }
};

// Names match whatever their case, and tenants exactly.
class Roles {
 public:
  explicit Roles(std::vector<Role> roles) : roles_(std::move(roles)) {}

  const std::vector<Role>& all() const { return roles_; }
  Reach On(Right right, std::string_view schema, std::string_view name) const;
  // These two ask for every row of all that is there, or ever will be.
  bool CoverSchema(Right right, std::string_view schema) const;
  bool CoverLake(Right right) const;
  bool TouchSchema(Right right, std::string_view schema) const;
  bool TouchLake(Right right) const;

 private:
  std::vector<Role> roles_;
};

}  // namespace lochan
