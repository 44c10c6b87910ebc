#pragma once

#include <string>
#include <vector>

#include "catalog/session.h"

// Folders whose files the catalog names but does not own. Each is a URL or a whole path without
// links, and is kept for good.
namespace lochan {

std::vector<std::string> LoadBorrowedFolders(ConnectionPool& pool, const Patience& patience);
void RecordBorrowedFolder(ConnectionPool& pool, const std::string& folder,
                          const Patience& patience);

}  // namespace lochan
