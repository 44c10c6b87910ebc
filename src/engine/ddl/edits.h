#pragma once

#include <string>
#include <string_view>

#include "engine/attach/transaction.h"

// CREATE, DROP and RENAME. Each either changes the transaction's definitions whole, or throws.
// Those that give a bool say false where IF NOT EXISTS had them do nothing.
namespace lochan::engine {

bool AddSchema(LakeTransaction& transaction, const std::string& name, OnCreateConflict on_conflict);
void RemoveSchema(LakeTransaction& transaction, const DropInfo& info);

Column DefineColumn(const ColumnDefinition& definition, FieldId& next);
// The names that data files use for their own columns are kInvalid.
void CheckColumnName(const std::string& name);
// NULL removes it.
void SetComment(Tags& tags, const Value& comment);

// The table that `info` describes, which is not in the lake until it is added.
Table DefineTable(LakeTransaction& transaction, const std::string& schema,
                  const CreateTableInfo& info);
bool AddTable(LakeTransaction& transaction, Table table, OnCreateConflict on_conflict);
bool AddView(LakeTransaction& transaction, const std::string& schema, const CreateViewInfo& info);

bool AddMacro(LakeTransaction& transaction, const std::string& schema, const CreateMacroInfo& info);

// These take a table or a view, and `expected` says which of the two the user spoke of.
void RemoveMember(LakeTransaction& transaction, ObjectId id, CatalogType expected);
void RenameMember(LakeTransaction& transaction, ObjectId id, CatalogType expected,
                  const std::string& name);

void CommentOnMember(LakeTransaction& transaction, ObjectId id, CatalogType expected,
                     const Value& comment);

// For the kinds of object that the format does not have.
[[noreturn]] void FailAsAbsent(std::string_view objects);

}  // namespace lochan::engine
