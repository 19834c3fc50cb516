//! `prices update`, against a feed on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::{fs, thread};

use codex_agents_lsp::internals::codex::recorded;
use codex_agents_lsp::internals::host::{Environment, prices};
use codex_agents_lsp::internals::pricing::{Prices, day_of};
use jiff::Timestamp;
use jiff::civil::date;
use serde_json::json;
use tempfile::TempDir;

use crate::support::program::{Outcome, command_under, outcome_of, run_under};

/// With each kind of entry that the real feed has. `new-model` is at this input price.
fn feed(input: f64) -> String {
    let model = |input: f64| {
        json!({
            "litellm_provider": "openai", "mode": "responses", "max_tokens": 128_000, "supports_vision": true,
            "input_cost_per_token": input, "output_cost_per_token": 3e-5,
            "cache_read_input_token_cost": 1e-7, "cache_creation_input_token_cost": 3.75e-6,
            "input_cost_per_token_priority": input * 2.5, "input_cost_per_token_above_272k_tokens": input * 2.0,
            "search_context_cost_per_query": {"search_context_size_low": 0.01},
        })
    };
    json!({
        "sample_spec": {"litellm_provider": "one of the providers", "input_cost_per_token": "a number"},
        "new-model": model(input),
        "new-model-2026-12-01": model(input),
        "azure/new-model": model(9e-6),
        "bad name\n": model(input),
        "negative": model(-1e-6),
        "per-million-by-mistake": model(3.0),
        "new-latest": {"alias_of": "new-model"},
        "another-makers": {"litellm_provider": "other", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6},
        "chatgpt/new-model": {"deprecation_date": "2027-06-01", "successor_model": "chatgpt/newer-model"},
        "chatgpt/gpt-5.5": {"deprecation_date": "2030-01-01"},
    })
    .to_string()
}

fn response(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn skip_request(stream: &TcpStream) {
    BufReader::new(stream).lines().map_while(Result::ok).find(String::is_empty);
}

/// Takes one request, and gives the server's URL.
fn serve(answer: impl FnOnce(&TcpStream) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let stream = listener.accept()?.0;
        skip_request(&stream);
        answer(&stream)
    });
    url
}

fn sending(text: String) -> String {
    serve(move |mut stream| stream.write_all(text.as_bytes()))
}

struct User(TempDir);

impl User {
    fn new() -> User {
        User(TempDir::new().unwrap())
    }

    fn environment(&self) -> Environment {
        Environment {
            data: Some(self.0.path().join("data/codex-agents-lsp")),
            ..Environment::under(self.0.path())
        }
    }

    fn history(&self) -> PathBuf {
        self.environment().data.unwrap().join("prices.txt")
    }

    fn with_history(text: &str) -> User {
        let user = User::new();
        fs::create_dir_all(user.history().parent().unwrap()).unwrap();
        fs::write(user.history(), text).unwrap();
        user
    }

    fn update(&self, url: &str, more: &[&str]) -> Outcome {
        run_under(self.0.path(), self.0.path(), &[&["prices", "update", "--url", url], more].concat())
    }
}

const OLD_HISTORY: &str =
    "codex-agents-lsp prices 1\nprice new-model 2020-01-01 2020-01-02 7 - - 9 - - no LiteLLM\n";

#[test]
fn only_valid_openai_prices_are_taken_from_the_feed() {
    let user = User::new();
    assert!(prices::is_stale(&user.environment()));
    let outcome = user.update(&sending(response(200, &feed(3e-6))), &[]);
    assert!(outcome.stdout.starts_with("Fetched the prices of 1 model (1 new, 0 changed)"), "{outcome:?}");
    assert!(!prices::is_stale(&user.environment()));

    let prices = prices::load(&user.environment());
    let price = prices.current("new-model-2026-12-01").unwrap();
    assert_eq!(
        (price.input, price.cached, price.cache_write, price.output),
        (3.0, Some(0.1), Some(3.75), 30.0)
    );
    assert_eq!(
        (price.fast, price.long_context, price.seen),
        (Some(2.5), true, Some(day_of(Timestamp::now())))
    );
    let retirement = prices.retirement("new-model").unwrap();
    assert_eq!((retirement.confirmed, retirement.successor.as_deref()), (false, Some("newer-model")));
    let built_in = Prices::built_in();
    assert_eq!(prices.retirement("gpt-5.5"), built_in.retirement("gpt-5.5"));
    assert_eq!(prices.current("gpt-5.5"), built_in.current("gpt-5.5"));
}

#[test]
fn a_new_price_adds_to_the_history() {
    let user = User::with_history(OLD_HISTORY);
    assert!(prices::is_stale(&user.environment()));
    let outcome = user.update(&sending(response(200, &feed(3e-6))), &[]);
    assert!(
        outcome.stdout.contains("$7/$9  $3/$30") && outcome.stdout.contains("0 new, 1 changed"),
        "{outcome:?}"
    );
    let prices = prices::load(&user.environment());
    let inputs = [prices.on("new-model", date(2021, 1, 1)), prices.current("new-model")];
    assert_eq!(inputs.map(|price| price.unwrap().input), [7.0, 3.0]);
}

#[test]
fn a_bad_feed_changes_nothing() {
    let whole = response(200, &feed(3e-6));
    let hang = |mut stream: &TcpStream| stream.read(&mut [0]).map(drop);
    let start = whole[..200].to_owned();
    let cases = [
        (sending(whole[..whole.len() - 10].to_owned()), "it is cut off"),
        (sending(response(200, &feed(3e-6)[..500])), "it is cut off"),
        (sending(response(404, "")), "the server answered 404"),
        (sending(response(200, "<html>")), "it is not a JSON object of models"),
        (sending(response(200, "{}")), "it has no price for an OpenAI model"),
        (serve(hang), "it did not arrive in 1s"),
        (
            serve(move |mut stream| stream.write_all(start.as_bytes()).and_then(|()| hang(stream))),
            "it did not arrive in 1s",
        ),
    ];
    for (url, reason) in cases {
        let user = User::with_history(OLD_HISTORY);
        let outcome = user.update(&url, &["--timeout", if reason.ends_with("1s") { "1" } else { "30" }]);
        assert!(outcome.code == 2 && outcome.stderr.contains(reason), "{reason}: {outcome:?}");
        assert_eq!(fs::read_to_string(user.history()).unwrap(), OLD_HISTORY);
    }
}

#[test]
fn an_endless_feed_is_refused() {
    let url = serve(|mut stream| {
        stream.write_all(b"HTTP/1.1 200 X\r\n\r\n")?;
        io::copy(&mut io::repeat(b' '), &mut stream).map(drop)
    });
    let outcome = User::new().update(&url, &["--timeout", "600"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("larger than"), "{outcome:?}");
}

#[test]
fn a_history_that_cant_be_read_is_left_alone() {
    for text in ["codex-agents-lsp prices 2\n", &OLD_HISTORY[..40]] {
        let user = User::with_history(text);
        let outcome = user.update(&sending(response(200, &feed(3e-6))), &[]);
        assert!(outcome.code == 2 && outcome.stderr.contains("prices.txt (fix it"), "{outcome:?}");
        assert_eq!(fs::read_to_string(user.history()).unwrap(), text);
        assert_eq!(prices::load(&user.environment()), Prices::built_in());
    }
}

#[test]
fn bedrocks_name_for_a_model_has_only_the_price_that_is_reported_for_it() {
    let entry = |provider, input| json!({"litellm_provider": provider, "mode": "chat", "input_cost_per_token": input, "output_cost_per_token": 1e-5});
    let feed = json!({
        "new-model": entry("openai", 3e-6),
        "bedrock_mantle/openai.new-model": entry("bedrock_mantle", 4e-6),
        "openai.new-model": entry("bedrock_converse", 1e-6),
    });
    let user = User::new();
    assert_eq!(user.update(&sending(response(200, &feed.to_string())), &[]).code, 0);
    let prices = prices::load(&user.environment());
    let names = [
        "new-model",
        "openai.new-model",
        "us.openai.new-model",
        "openai.gpt-6.1-terra",
        "openai.gpt-6.3-astra",
    ];
    let inputs = names.map(|name| Some(prices.current(name)?.input));
    assert_eq!(inputs, [Some(3.0), Some(4.0), None, Some(1.1), None]);
}

#[test]
fn an_update_corrects_one_that_was_made_with_a_fast_clock() {
    let user = User::with_history(
        "codex-agents-lsp prices 1\nprice new-model 2999-01-01 2999-01-01 7 - - 30 - - no LiteLLM\n",
    );
    assert!(prices::is_stale(&user.environment()));
    assert_eq!(user.update(&sending(response(200, &feed(3e-6))), &[]).code, 0);
    let price = prices::load(&user.environment()).current("new-model").unwrap().clone();
    assert_eq!((price.input, price.seen), (3.0, Some(day_of(Timestamp::now()))));
}

#[test]
fn the_feed_comes_through_the_users_proxy() {
    let proxy = sending(response(200, &feed(3e-6)));
    let (user, direct) = (User::new(), sending(response(404, "")));
    let mut update = command_under(user.0.path(), user.0.path(), &["prices", "update", "--url", &direct]);
    let outcome = outcome_of(update.env("HTTP_PROXY", proxy));
    assert_eq!(outcome.code, 0, "{outcome:?}");
}

#[test]
fn a_table_is_regenerated_with_its_own_models_and_those_that_codex_ships() {
    let user = User::new();
    let table = user.0.path().join("table.txt");
    fs::write(&table, OLD_HISTORY).unwrap();
    let shipped = &recorded::catalog(&recorded::newest()).models[0].slug;
    let feed = feed(3e-6).replace("azure/new-model", shipped).replace("bad name\\n", "not-for-codex");
    assert_eq!(user.update(&sending(response(200, &feed)), &["--table", "table.txt"]).code, 0);
    let prices: Prices = fs::read_to_string(table).unwrap().parse().unwrap();
    let inputs = ["new-model", shipped, "not-for-codex"].map(|model| Some(prices.current(model)?.input));
    assert_eq!(inputs, [Some(3.0), Some(9.0), None]);
    assert!(!user.history().exists());
}
