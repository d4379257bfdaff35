"""HTTP: routes, problem documents and the guards in front of them."""
