#include "engine/steward/directory.h"

#include "core/text.h"
#include "engine/errors.h"
#include "engine/functions/call.h"
#include "engine/steward/table_text.h"

namespace lochan::engine {
namespace {

// In any script.
void AppendLowerCase(std::string_view text, std::string& out) {
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  if (std::ranges::all_of(text, is_ascii) || !Utf8Proc::IsValid(text.data(), text.size())) {
    std::ranges::transform(text, std::back_inserter(out), StringUtil::CharacterToLower);
    return;
  }
  for (int size = 0; !text.empty(); text.remove_prefix(size)) {
    std::array<char, 4> bytes{};
    int length = 0;
    Utf8Proc::CodepointToUtf8(
        Utf8Proc::CodepointToLower(Utf8Proc::UTF8ToCodepoint(&text.front(), size)), length,
        bytes.data());
    out.append(bytes.data(), length);
  }
}

}  // namespace

std::string ListedColumn::type() const {
  return column != nullptr ? TypeText(*column) : view_type.ToString();
}

Documentation ListedColumn::documentation() const {
  return DocumentationOf(column != nullptr ? column->tags : view_tags);
}

Listed Directory::Entry(ObjectId id) const {
  const Table* table = definitions_->FindTable(id).get();
  const Member& member =
      table != nullptr ? static_cast<const Member&>(*table) : *definitions_->FindView(id);
  return {*definitions_->FindSchema(member.schema_id), member, table};
}

std::vector<Listed> Directory::List(const std::optional<std::string>& schema) const {
  std::map<std::string, ObjectId> schemas;
  if (schema) {
    schemas[*schema] = RequireSchema(transaction_, *schema, at_)->id;
  } else {
    for (const auto& [id, each] : definitions_->schemas()) schemas[FoldCase(each->name)] = id;
  }
  std::vector<Listed> all;
  for (const auto& [name, schema_id] : schemas) {
    for (ObjectId id : definitions_->Members(schema_id)) all.push_back(Entry(id));
  }
  return all;
}

Listed Directory::Find(const std::optional<std::string>& schema, const std::string& name) const {
  return Entry(RequireTableOrView(transaction_, schema, name, at_)->id);
}

std::vector<ListedColumn> Directory::ColumnsOf(const Listed& listed) const {
  std::vector<ListedColumn> columns;
  if (listed.table != nullptr) {
    columns.reserve(listed.table->columns.size());
    for (const Column& column : listed.table->columns) columns.push_back({column.name, &column});
    return columns;
  }
  auto& view = transaction_.entries()
                   .Member(transaction_.catalog().SchemaEntry(listed.schema.name), *definitions_,
                           listed.member.id, at_)
                   .Cast<ViewCatalogEntry>();
  view.BindView(transaction_.client());
  const auto bound = view.GetColumnInfo();
  for (size_t i = 0; bound && i < bound->names.size(); ++i) {
    const std::string& name = i < view.aliases.size() ? view.aliases[i] : bound->names[i];
    columns.push_back({name, nullptr, bound->types[i],
                       ViewColumnTags(*definitions_->FindView(listed.member.id), name)});
  }
  return columns;
}

void EditViewColumnTags(LakeTransaction& transaction, const View& view, const std::string& column,
                        const std::function<void(Tags&)>& edit) {
  const auto schema = transaction.definitions()->FindSchema(view.schema_id);
  for (ListedColumn& listed : Directory(transaction).ColumnsOf({*schema, view, nullptr})) {
    if (FoldCase(listed.name) != FoldCase(column)) continue;
    edit(listed.view_tags);
    View edited = view;
    SetViewColumnTags(edited, listed.name, listed.view_tags);
    if (edited != view) transaction.Edit([&](Definitions& all) { all.Put(std::move(edited)); });
    return;
  }
  Fail(ErrorKind::kNotFound, "View \"{}\" has no column \"{}\"", view.name, column);
}

SearchWords::SearchWords(const std::string& text) {
  std::string lower;
  AppendLowerCase(text, lower);
  words_ = StringUtil::Split(lower, " ");
}

bool SearchWords::AreIn(const std::vector<std::string_view>& texts) const {
  std::string all;
  for (const std::string_view text : texts) {
    AppendLowerCase(text, all);
    all += ' ';
  }
  return std::ranges::all_of(
      words_, [&](const std::string& word) { return all.find(word) != std::string::npos; });
}

}  // namespace lochan::engine
