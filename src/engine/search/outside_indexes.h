#pragma once

#include "catalog/own/folder_indexes.h"
#include "engine/outside/outside_table.h"
#include "engine/search/narrowing.h"

// The indexes that a lake keeps of tables in other formats. Each is a FolderIndex whose folder has
// the format before it, as in `delta:/data/t/`, and whose column has its stored name.
namespace lochan::engine {

bool IsOutsideFolder(const std::string& folder);
// Empty unless the format is one of these.
std::optional<std::string> OutsideFolderOf(ClientContext& context, const std::string& format,
                                           const std::string& path);

// Under its stored name. A partition column is kInvalid.
Column FindOutsideColumn(ClientContext& context, const std::string& folder,
                         const std::string& column);
// What the column is called now. Its stored name, if the table has lost it or cannot be read.
std::string PresentNameOf(ClientContext& context, const FolderIndex& index);
// Of the latest version.
Corpus OutsideCorpusOf(ClientContext& context, const Lake& lake, const FolderIndex& index);

// By the lakes that are attached.
Narrowing Narrow(ClientContext& context, const OutsideTable& table, const FileEntries& files,
                 const Predicate& predicate);

}  // namespace lochan::engine
