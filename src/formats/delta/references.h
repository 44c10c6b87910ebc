#pragma once

#include <optional>
#include <string>
#include <string_view>

// How a log spells the places of files.
namespace lochan::formats::delta {

// The whole path for a URI, which may be relative to `folder`. A table in a store must not lead its
// reader to local files, nor any table to the web: those are kUnsupported.
std::string ResolvePath(std::string_view uri, std::string_view folder);

// Both are empty if the text is not in that form.
std::optional<std::string> DecodeZ85(std::string_view text);
// Under the table's folder, for a vector of the storage type `u`.
std::optional<std::string> VectorFileName(std::string_view text);

}  // namespace lochan::formats::delta
