console.log("deferred sees", document.querySelectorAll("p").length, "paragraphs");
