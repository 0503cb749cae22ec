console.log("slow starts");
export default await new Promise((resolve) => setTimeout(resolve, 5, "slow"));
console.log("slow ends");
