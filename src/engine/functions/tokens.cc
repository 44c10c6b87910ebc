#include "catalog/own/tokens.h"

#include "catalog/own/hash.h"
#include "catalog/own/streams.h"
#include "engine/attach/request.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/settings.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

// Or anyone on the server's machine could make a token for later, and lock the others out.
void RefuseNamelessCaller(const Call& call) {
  const auto caller = call.transaction().caller();
  if (!caller || !caller->name.empty()) return;
  Fail(ErrorKind::kForbidden, "The first token is made with `lochan token create`");
}

void AwaitServers(const Call& call) {
  const Patience patience = PatienceOf(call.context());
  const bool is_served = [&] {
    Session session(call.lake().pool(), Session::Mode::kRead, patience);
    return std::ranges::any_of(LoadStreamRecords(session, call.lake().stream_ranges()).nodes,
                               &StreamNode::may_hold_rows);
  }();
  if (is_served) call.lake().environment().Sleep(kTokenLease);
}

std::string TokenNameOf(const Call& call) {
  constexpr size_t kLongestBytes = 100;
  std::string name = call.Text(0);
  if (name.empty() || name.size() > kLongestBytes ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    Fail(ErrorKind::kInvalid, "A token's name must be one line of 1 to {} bytes", kLongestBytes);
  }
  return name;
}

std::vector<Role> RolesOfCall(const Call& call) {
  constexpr size_t kMostRoles = 1000;
  const auto definitions = call.transaction().definitions();
  const auto main = definitions->FindSchema(DEFAULT_SCHEMA);
  std::vector<Role> roles;
  for (const std::string& text : call.NamedList("roles").value_or(std::vector<std::string>())) {
    const Role& role = roles.emplace_back(ParseRole(text));
    if (role.schema && !role.table && !definitions->FindSchema(*role.schema) && main &&
        definitions->FindMember(main->id, *role.schema)) {
      Fail(ErrorKind::kInvalid, "There is no schema \"{}\". For the table, write {}", *role.schema,
           ToString(Role{role.right, DEFAULT_SCHEMA, role.schema, role.tenant}));
    }
  }
  if (roles.empty() || roles.size() > kMostRoles)
    Fail(ErrorKind::kInvalid, "Give the token from 1 to {} roles, such as read", kMostRoles);
  return roles;
}

// A time, or how long from now.
std::optional<Instant> ExpiryOf(const Call& call, Instant now) {
  const auto given = call.Named("expires");
  if (!given) return std::nullopt;
  Value time = *given;
  if (Value span = *given; span.DefaultTryCastAs(LogicalType::INTERVAL)) {
    time = Value::TIMESTAMPTZ(timestamp_tz_t(
        Interval::Add(timestamp_t(now.time_since_epoch().count()), span.GetValue<interval_t>())));
  } else if (!time.TryCastAs(call.context(), LogicalType::TIMESTAMP_TZ) || time.IsNull()) {
    Fail(ErrorKind::kInvalid, "A token expires at a time, or after one such as '90 days'");
  }
  const Instant expiry = InstantFrom(call.context(), time);
  if (expiry <= now) Fail(ErrorKind::kInvalid, "The token would have expired already");
  return expiry;
}

vector<Value> TokenCells(const TokenRecord& token, Instant now) {
  const auto time = [](const std::optional<Instant>& at) { return at ? ToValue(*at) : Value(); };
  const char* unless_revoked = token.IsLive(now) ? "live" : "expired";
  return {token.name,
          token.revoked_at ? "revoked" : unless_revoked,
          ListValueOf(token.RoleTexts()),
          time(token.created_at),
          ValueOrNull(token.created_by),
          time(token.expires_at),
          time(token.revoked_at)};
}

void IssueToken(Call& call) {
  RefuseNamelessCaller(call);
  Environment& environment = call.lake().environment();
  const Instant now = environment.Now();
  const std::string secret = kTokenPrefix + NewSecret(environment);
  const auto caller = call.transaction().caller();
  const TokenRecord token{.hash = Sha256Of(secret),
                          .name = TokenNameOf(call),
                          .roles = RolesOfCall(call),
                          .created_at = now,
                          .created_by = caller ? std::optional(caller->name) : std::nullopt,
                          .expires_at = ExpiryOf(call, now)};
  CreateToken(call.lake().pool(), token, PatienceOf(call.context()));
  AwaitServers(call);
  vector<Value> cells = TokenCells(token, now);
  cells.insert(cells.begin(), Value(secret));
  call.Emit(cells);
}

void WithdrawToken(Call& call) {
  const Instant now = call.lake().environment().Now();
  call.Emit(TokenCells(
      RevokeToken(call.lake().pool(), call.Text(0), now, PatienceOf(call.context())), now));
  call.lake().environment().Sleep(kTokenLease);
}

void ListTokens(Call& call) {
  const Patience patience = PatienceOf(call.context());
  Session session(call.lake().pool(), Session::Mode::kRead, patience);
  for (const TokenRecord& token : LoadTokens(session))
    call.Emit(TokenCells(token, call.lake().environment().Now()));
}

}  // namespace

std::vector<LakeFunction> TokenFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType time = LogicalType::TIMESTAMP_TZ;
  const child_list_t<LogicalType> columns = {
      {"name", text},       {"state", text},      {"roles", LogicalType::LIST(text)},
      {"created_at", time}, {"created_by", text}, {"expires_at", time},
      {"revoked_at", time}};
  child_list_t<LogicalType> with_secret = columns;
  with_secret.insert(with_secret.begin(), {"token", text});
  return {{.name = "lochan_create_token",
           .arguments = {text},
           .named = {{"roles", LogicalType::ANY}, {"expires", LogicalType::ANY}},
           .columns = with_secret,
           .run = IssueToken,
           .writes = true},
          {.name = "lochan_revoke_token",
           .arguments = {text},
           .columns = columns,
           .run = WithdrawToken,
           .writes = true},
          {.name = "lochan_tokens", .columns = columns, .run = ListTokens}};
}

}  // namespace lochan::engine
