//! Where settings, categories and the user's rules come from.

use crate::harness::{Home, finish, passing_run, post_tool};

fn disposition(home: &Home, env: &[(&str, &str)]) -> String {
    let done = finish(home.command(&["compress"]).envs(env.iter().copied()), post_tool(&passing_run("a")).to_string());
    if done.code == 0 { done.json()["result"]["disposition"].as_str().unwrap().to_owned() } else { done.err }
}

#[test]
fn the_environment_wins_over_the_config_file() {
    let home = Home::new();
    home.write("config.json", "\u{feff}{\r\n  \"compression_enabled\": false\r\n}\r\n");
    assert_eq!(disposition(&home, &[]), "dry_run");
    for (value, expected) in
        [("YES", "applied"), ("1", "applied"), ("True", "applied"), ("on", "dry_run"), ("", "dry_run")]
    {
        assert_eq!(disposition(&home, &[("TOKENLESS_COMPRESSION_ENABLED", value)]), expected);
    }
    assert_eq!(disposition(&home, &[("TOKENLESS_EXCLUDE", "go *, cargo *")]), "passthrough");
}

#[test]
fn invalid_settings_name_their_cause() {
    let home = Home::new();
    assert!(disposition(&home, &[("TOKENLESS_DATA_DIR", "data")]).contains("data_dir: the path must be absolute"));
    assert!(disposition(&home, &[("TOKENLESS_STASH_TTL", "1h")]).contains("TOKENLESS_STASH_TTL"));
    home.write("config.json", r#"{"stats_enabled": "no"}"#);
    assert!(disposition(&home, &[]).contains("config.json: stats_enabled"));
}

#[test]
fn without_a_home_nothing_is_left_out() {
    assert_eq!(disposition(&Home::new(), &[("HOME", "")]), "recoverability_unavailable");
}

#[test]
fn installed_categories_are_used_unless_invalid() {
    let home = Home::new();
    let path = "../.local/share/anolisa/adapters/tokenless/tool_categories.json";
    let categories = include_str!("../../../../tool_categories.json");
    home.write("config.json", "");
    home.write(path, &categories.replace(r#""Bash","#, "").replace(r#""Read","#, r#""Bash","#));
    assert_eq!(disposition(&home, &[]), "no_savings");
    home.write(path, "{ not json");
    assert_eq!(disposition(&home, &[]), "applied");
}

#[test]
fn a_users_rule_is_applied_and_a_broken_one_reported() {
    let home = Home::new();
    home.write(
        "rules/acme.toml",
        "\u{feff}programs = ['acme']\r\n[[fold]]\r\nwhat = 'synced files'\r\nlines = ['^synced ']\r\n",
    );
    home.write("rules/broken.toml", "programs = ['acme']\nkeep = ['(']");
    let output = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel"]
        .map(|name| format!("synced {name}.dat from the {name} mirror\n"));
    let view = home.run(&["preview", "--command", "acme sync"], output.concat() + "1 conflict\n").out;
    assert!(view.starts_with("[8 synced files, lines 1-8]\n1 conflict\n"), "{view}");
    let listed = home.run(&["rules"], "");
    assert!(listed.code == 1 && listed.out.starts_with("acme\n") && listed.err.contains("broken.toml is skipped"));
}
