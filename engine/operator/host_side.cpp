#include "engine/operator/host_side.h"

#include <charconv>
#include <set>
#include <utility>

#include "engine/api/names.h"

namespace ascjit::op {
namespace {

CompileOptions for_host(CompileOptions options) {
  options.defines.emplace_back("ASCJIT_OPERATOR_HOST");
  options.tiling_key = 0;
  return options;
}

/// The entry that defines the operator; a prototype serves only for want of an OpDef.
const Registration& find_definition(const std::vector<const Registration*>& entries,
                                    const std::string& name) {
  std::map<std::string, const Registration*> defined;
  for (const Registration* entry : entries) {
    if (entry->define != nullptr) defined[entry->name] = entry;
    if (entry->declare != nullptr) defined.emplace(entry->name, entry);
  }
  if (defined.contains(name)) return *defined[name];
  for (const auto& [registered, entry] : defined) {
    if (name.empty() ? defined.size() == 1 : same_name(registered, name)) return *entry;
  }
  if (defined.empty()) throw UsageError("the host code defines no operator with OP_ADD or REG_OP");
  throw UsageError((name.empty() ? "the project has several operators, so one must be named: "
                                 : "the project has no operator '" + name + "'; it has ") +
                   engine::list_names(defined, [](const auto& each) { return each.first; }));
}

}  // namespace

HostSide::HostSide(const std::shared_ptr<engine::EngineState>& engine, const Project::Part& part,
                   CompileOptions options)
    : objects_(host::compile(engine, part.host, for_host(std::move(options)))),
      library_(objects_, {}) {
  for (const host::Object& object : objects_) {
    const std::vector<Diagnostic>& found = object->loaded->program.warnings;
    warnings_.insert(warnings_.end(), found.begin(), found.end());
  }
  library_.start();

  auto* registry = static_cast<Registry*>(library_.find(registry_symbol));
  std::vector<const Registration*> entries;
  for (const Registration* entry = registry != nullptr ? registry->first : nullptr;
       entry != nullptr; entry = entry->next) {
    entries.push_back(entry);
  }
  const Registration& own = find_definition(entries, part.name);
  rules_ = read_definition(*registry, own.name, own.define != nullptr ? own.define : own.declare);
  for (const Registration* entry : entries) adopt(*entry);

  if (!rules_.chips.empty() && !rules_.lists_our_chip) {
    warnings_.push_back({.severity = Severity::warning,
                         .message = "operator " + rules_.signature.name + " is configured for " +
                                    engine::list_names(rules_.chips, std::identity()) +
                                    ", but runs here as on ascend910b"});
  }
  parse_platform();
}

void HostSide::adopt(const Registration& entry) {
  const std::string& own = rules_.signature.name;
  const std::string_view name = entry.name;
  // A key's declaration is advised to bear the operator's name, but need not.
  if (entry.decode != nullptr && (decode_ == nullptr || name == own)) decode_ = entry.decode;

  std::optional<std::uint64_t> key;
  if (name.starts_with(own + '_')) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + own.size() + 1, end, key.emplace());
    if (parsed.ec != std::errc() || parsed.ptr != end) return;
  } else if (name != own) {
    return;
  }
  if (entry.layout != nullptr) layouts_[key] = &entry.layout();
  if (key) return;

  const auto fill = [&](auto... member) {
    Functions& functions = rules_.functions;
    ((functions.*member = functions.*member ? functions.*member : entry.functions.*member), ...);
  };
  fill(&Functions::tiling, &Functions::infer_shape, &Functions::infer_type, &Functions::parse,
       &Functions::compile_info);
}

void HostSide::parse_platform() {
  const Functions& functions = rules_.functions;
  if (functions.parse == nullptr) return;
  if (functions.compile_info != nullptr) {
    host::guarded([&] { compile_info_ = functions.compile_info(); });
  }
  const std::size_t none = 0;
  const Tensors empty{nullptr, &none, 0};
  Call bare{rules_.signature.name.c_str(), empty, empty, {nullptr, 0}, compile_info_};
  if (call(functions.parse, bare) != ge::GRAPH_SUCCESS) {
    throw UsageError("the TilingParse function of operator " + rules_.signature.name + " failed");
  }
}

std::vector<TemplateArgument> HostSide::decode(std::uint64_t key) const {
  std::vector<TemplateArgument> arguments(max_template_arguments);
  arguments.resize(decode_(key, arguments.data()));
  return arguments;
}

}  // namespace ascjit::op
