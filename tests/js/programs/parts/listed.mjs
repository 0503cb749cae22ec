const one = 1;
const two = 2;

export { one, two as second };
