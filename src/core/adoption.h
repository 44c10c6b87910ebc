#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/definitions.h"

namespace lochan {

// How an import from another format left a table, so that the next can go on from there.
struct Adoption {
  std::string source;  // It tells one table from another.
  int64_t version = 0;
  // A hash of that version, since a copy of the source may have another of that number.
  int64_t contents = 0;
  std::map<FieldId, std::string> stored_names;  // What the source's files call each field.

  // Writes change these, and upkeep does not.
  struct Marks {
    int64_t layout = 0;      // A hash of the columns.
    int64_t rows_given = 0;  // Ever, as the table's statistics count them.
    int64_t live_rows = 0;

    bool operator==(const Marks&) const = default;
  };
  Marks marks;

  bool operator==(const Adoption&) const = default;
};

// Empty if it was not imported so, or the tag is damaged.
std::optional<Adoption> AdoptionOf(const Table& table);
void SetAdoption(Table& table, const Adoption& adoption);

}  // namespace lochan
