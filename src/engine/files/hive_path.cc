#include "engine/files/hive_path.h"

#include "core/partitioning.h"
#include "core/text.h"
#include "duckdb/common/hive_partitioning.hpp"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

bool SpellsNull(const std::string& text) {
  return StringUtil::CIEquals(text, "NULL") || text == "__HIVE_DEFAULT_PARTITION__";
}

}  // namespace

std::optional<HiveFolder> FindHiveFolder(const std::string& path, const std::string& name) {
  const auto folders = HivePartitioning::Parse(path);
  if (const auto exact = folders.find(name); exact != folders.end())
    return HiveFolder{name, exact->second};
  for (const auto& [key, text] : folders) {
    if (StringUtil::CIEquals(key, name) ||
        StringUtil::CIEquals(key, HivePartitioning::Escape(name)))
      return HiveFolder{key, text};
  }
  return std::nullopt;
}

Value HiveValue(const std::string& path, const HiveFolder& folder, const LogicalType& type) {
  if (SpellsNull(folder.text) || (folder.text.empty() && type.id() != LogicalTypeId::VARCHAR))
    return Value(type);
  Value value(HivePartitioning::Unescape(folder.text));
  if (value.DefaultTryCastAs(type)) return value;
  Fail(ErrorKind::kInvalid,
       "The folder {}={} of \"{}\" does not name a value of type {}. Rename the folder, or add the "
       "file with hive_partitioning => false",
       folder.name, folder.text, path, type.ToString());
}

std::string HiveFolderOf(const std::string& name, const Value& value) {
  const auto text = value.IsNull() ? std::nullopt : std::optional(value.ToString());
  std::string folder = PartitionFolder({&name, 1}, {text});
  if (text && SpellsNull(*text) && !folder.empty())
    folder.replace(folder.find('=') + 1, 1, "%" + ToHex(text->substr(0, 1)));
  return folder;
}

std::string HiveFoldersOf(const std::string& path) {
  std::string folders;
  for (const auto& [name, text] : HivePartitioning::Parse(path))
    folders += std::format("{}={}/", name, text);
  return folders;
}

}  // namespace lochan::engine
