import "./parts/cycle/root.mjs";
import "./parts/cycle/user.mjs";
