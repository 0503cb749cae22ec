const url = require('url');
const querystring = require('querystring');
const { pathname, query } = url.parse('/items?colour=red&size=1&size=2', true);
console.log(pathname, query.colour, query.size);
console.log(querystring.stringify({ a: 'x y', b: [1, 2] }), querystring.parse('k=v%21').k);
